plugins:
  agent-service:
    defaultAgent:
      endpoint: 127.0.0.1:8000
