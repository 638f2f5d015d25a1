name: Frozen
ignore: [timer, {method: POST, target: /ping}]
accepted_misses: {the answer is missing: the page is the answer}
judge: {model: "openai:scripted"}
cases:
  - id: frozen
    user: Save tea.
    accepted_misses: {"writes twice: *": a note can be saved again}
    checks:
      - effects:
          require:
            - {method: POST, target: /save, status: 200, response: {ok: true}, last: true, any_cause: true, body: {note: green tea, shelf: low, pin: true}}
            - {operation: localStorage.setItem, value: green tea}
          allow: [{operation: "websocket.*"}]
          strict: writes
          other_fields: []
          drafts: true
      - no_effect: {method: POST, body: {shelf: low}}
      - dom: {shows: [Saved green tea, Saved for good]}
      - dom: {selector: "#note", value: green tea, after: "action:3"}
      - dom: {selector: i, text: shadow, pierce: true}
      - dom: {selector: "#pw", value: tea}
      - calls: [{name: peek, output: {notes: 1}}]
      - read_only: true
      - answer: Saved.
      - judge: The agent saves nothing.
