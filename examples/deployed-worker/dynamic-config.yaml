# A step's next task is handed out at once, and not at the server's next poll.
system.enableActivityEagerExecution:
  - value: true
history.transferProcessorMaxPollRPS:
  - value: 1000
