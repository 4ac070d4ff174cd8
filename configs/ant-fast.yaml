# x
extends: ant
name: ant-fast
