# The learner on a GPU:  docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up
# The other roles use no GPU, but share the image so that all are of one build.
services:
  token:
    image: &image roam:cuda
    build:
      args: {FLAVOUR: cuda}
  learner:
    image: *image
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
  actor: {image: *image}
  envserver: {image: *image}
  roam: {image: *image}
