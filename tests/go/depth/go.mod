module example.org/harbour/depth

go 1.19

require example.org/harbour/fathom v1.0.0
