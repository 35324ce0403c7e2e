"""A search for sparse integer risk scores that works on eight models at a time.

    stages      what a strategy lists: grow a beam, round it, swap lines, polish points
    search      the state that stages share
    steps       what stages are made of: each runs a kernel or two
    prepare     packs the problem into a table, once
    expansion   from parents to children, by the next three
    residuals   each row's residual under eight parents
    screen      histograms of those, and from them the gain of every line
    offers      the children that promise most
    cells       counts the rows in each combination of a model's lines
    newton      logistic fits on cells
    rounding    from real coefficients to points
    climbing    changes of points, judged by the exact loss
    neighbours  models with a line removed, or a threshold moved or doubled
    lanes       the vector type in which all that arithmetic is written

This file imports nothing, so that an edit recompiles only the modules that import what was edited.
"""
