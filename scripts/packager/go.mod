module tripkit.example/tripkit/scripts/packager

go 1.27.0

require golang.org/x/mod v0.44.0
