# An env server for a simulator of one's own. See compose.yml.
FROM roam-python

# To add packages:
#   USER root
#   RUN pip install --no-cache-dir PACKAGE
#   USER 10001:10001

COPY --chown=10001:10001 raft.py .
