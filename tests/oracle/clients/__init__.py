"""The agents. Each connects to a recorder, finds the start page, and has a method for each verb."""
