# x
extends: ant-stairs
name: ant-stairs-fast
