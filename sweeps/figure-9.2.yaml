# GridWorld with Slope: alpha-MEPOL against MEPOL on each slope, and the effect of alpha
config: slope
seeds: 10
variants:
  - name: alpha-mepol  # alpha is 0.2
  - name: mepol
    set: {algorithm.alpha: 1}
  # Panel f, with the two above. The thesis's text does not list its values.
  - grid:
      algorithm.alpha: [0.1, 0.4, 0.6, 0.8]
  # The dashed lines of panels c and d: the best for one slope alone.
  - name: mepol gws only
    set: {algorithm.alpha: 1, env.cmps.1.weight: 0}
  - name: mepol gwn only
    set: {algorithm.alpha: 1, env.cmps.0.weight: 0}
evaluate:
  episodes: 1000
  weights: {gws: 0.8, gwn: 0.2}
