"""Recording a script that launches its own browser: we launch it in the script's place."""
