# For an agent with no template, or one whose warrant would exceed its root.
version: 1
lifetime: 15m
tools:
  complete_task: any
