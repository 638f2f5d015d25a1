name: Frozen
url: http://localhost:3000
limits: {seconds: 60, conversation_seconds: 50, tool_seconds: 5, turns: 2, steps: 4, calls: 9, result_characters: 500, slow_tool: error, running_out: grade}
judge: {model: "openai:scripted", votes: 1}
provider: {model: scripted, api_key_env: MODEL_KEY}
browser: {args: [--lang=en], startup_seconds: 20, minimum_tools: 1, tool_wait_seconds: 5}
conditions:
  - {id: terse, url: "/?terse", system: Be brief., metadata: {arm: 1}}
  - {id: listed, tools: {definitions: [{name: save, description: Saves., input_schema: {type: object}, mock_output: 1}]}}
parallel: true
reads: [{method: POST, target: /search}]
ignore: [{url: "*analytics*"}]
metadata: {owner: shop}
cases:
  - id: frozen
    name: Save a note
    system: You keep notes.
    messages: [{role: user, text: Hello.}, {role: assistant, tool_calls: [{name: peek}]}, {role: tool, name: peek, output: {}}]
    user: Save tea.
    setup: [{name: peek, input: {}}]
    faults: [slow-save]
    conditions: [terse]
    tags: {area: notes}
    checks:
      - calls:
          - {name: save, input: {note: {$pattern: "(?i)^TEA$"}}, output: {saved: true}, status: completed}
          - unordered: [{name: peek}, {name: tidy, optional: true}]
        extra_calls: true
      - called: [save]
      - never_called: peek
      - call_count: {save: {$gte: 1, $lt: 2}}
      - max_tool_errors: 0
      - valid_inputs: true
      - discovered: [save, peek]
      - dom: {selector: "#out", text: {$contains: tea}, visible: true, after: save}
      - no_effect: {kind: network, mutating: true}
      - effects: {tool: save, require: [{method: POST, target: /save, status: 200, at_most: 1}], forbid: [cookie]}
      - read_only: true
      - contract: {save: {input: {note: tea}, execute: true, forbid: [storage]}}
      - answer: Saved.
      - budget: {calls: 1, tokens: 100}
      - python: checks.py:saved_once
      - judge: The agent saves nothing.
      - critics:
          calls: [{name: save, input: {note: teas}}, {name: peek, input: {}}]
          fields: {note: similarity}
          rubric: {fail_threshold: 0.8, warn_threshold: 0.9}
  - id: chat
    scenario: You want to save a note.
    checks: [called: save]
