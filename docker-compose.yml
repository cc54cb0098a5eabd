# sluice with the sample function "orders". The image has the health check and a
# user that is not root. See docs/install.md.
services:
  sluice:
    build: .
    # To run your own function, build it for Linux, mount it and name it here.
    command: [serve, /functions/orders, --addr, "0.0.0.0:4566", --data, /data]
    ports:
      # sluice checks no credentials, so the port stays on this machine.
      - "127.0.0.1:${SLUICE_PORT:-4566}:4566"
    volumes:
      - data:/data
    init: true # reaps what a killed handler leaves behind
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
