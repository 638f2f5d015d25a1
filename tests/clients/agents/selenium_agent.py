"""Selenium in a browser that it launches itself, as the tools of a streaming model: `selenium_agent.py PROMPT URL`."""

import sys

from google import genai
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


def fill(selector: str, text: str) -> str:
    """Types into a field."""
    driver.find_element(By.CSS_SELECTOR, selector).send_keys(text)
    return "Typed."


def click(selector: str) -> str:
    """Clicks, and reads the page once it has changed."""
    body = driver.find_element(By.TAG_NAME, "body")
    before = body.text
    driver.find_element(By.CSS_SELECTOR, selector).click()
    WebDriverWait(driver, 10).until(lambda _: body.text != before)
    return body.text


options = webdriver.ChromeOptions()
options.add_argument("--headless=new")  # there may be no display
with webdriver.Chrome(options) as driver, genai.Client() as client:
    driver.get(sys.argv[2])
    chat = client.chats.create(model="gemini-3.8-flash", config={"tools": [fill, click]})
    said = [chunk.text or "" for chunk in chat.send_message_stream(sys.argv[1])]
    print("".join(said))
