title: Visibility below processing time
about: >
  The handler never fails and never times out. But a message that takes longer than the
  visibility timeout is handed out again while it still runs, and each time spends a receive.

messages: 10000
rate: 5/s
duration: p50=8s, p99=25s, max=28s

timeout: 30s
batch-size: 1
visibility: 2s..60s
max-receive: [2, 3, 5, 10]
