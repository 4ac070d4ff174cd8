# Trains on examples/gymnasium/raft.py, in env servers that scale. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t roam-python --target python .
#   docker compose -f docker-compose.yml -f examples/compose/compose.yml up --build
#
# Compose takes the paths below from that root too.
services:
  learner:
    environment:
      ROAM_CONFIG: ${ROAM_CONFIG:-examples/gymnasium/raft.yaml}
  envserver:
    image: roam-raft
    build: {context: examples/gymnasium, dockerfile: ../compose/Dockerfile}
    command: raft:make --listen 0.0.0.0:7001 --metrics 0.0.0.0:9464
