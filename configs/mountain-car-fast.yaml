# x
extends: mountain-car
name: mountain-car-fast
