"""What an agent connects to: the DevTools endpoint, the model tap and the notes endpoint."""
