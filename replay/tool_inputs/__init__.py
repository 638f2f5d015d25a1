"""Making up an input for a tool, for those who call one that no agent called."""
