# The programs that tests/deploy checks the files of deploy/ with.
channels: [conda-forge, nodefaults]
dependencies:
  - prometheus=2.34
  - docker-compose=5
  - kubernetes-helm=4
  - kubernetes-server=1.34
  - kubernetes-client=1.34
  - etcd=3.4
  - jq=1
