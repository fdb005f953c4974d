module evalgate/go-gate

go 1.19
