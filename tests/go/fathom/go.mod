module example.org/harbour/fathom

go 1.19
