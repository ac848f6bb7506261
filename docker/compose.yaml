# docker compose -f docker/compose.yaml up, then open the address that it prints.
name: scalinglab

services:
  lab:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    init: true
    environment:
      SCALINGLAB_PORT: ${SCALINGLAB_PORT:-8888}
    ports:
      # The same port on both sides, so that the printed address is right.
      - "127.0.0.1:${SCALINGLAB_PORT:-8888}:${SCALINGLAB_PORT:-8888}"
    volumes:
      - work:/home/learner/work
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  work:
