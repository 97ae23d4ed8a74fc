package pipeline_test

import (
	"context"
	"log"
	"os"
	"strings"

	"tripkit.example/tripkit/pipeline"
)

func Example() {
	type product struct {
		Name  string `json:"name"`
		Cents int    `json:"cents"`
	}
	products, err := pipeline.New(pipeline.Config[product]{
		Stages: []pipeline.Stage[product]{
			pipeline.Clean(func(p product) product { return product{strings.TrimSpace(p.Name), p.Cents} }),
			pipeline.DropIf(func(p product) bool { return p.Cents == 0 }),
		},
		Sink: pipeline.NewJSONLines[product](os.Stdout), // or OpenJSONLines, for a file
	})
	if err != nil {
		log.Panic(err)
	}

	// In place of nil, a scraper passes the response that the items came from.
	if err := products.Process(context.Background(), nil, product{" Kettle ", 2499}, product{"Sold out", 0}); err != nil {
		log.Panic(err)
	}
	// Output: {"name":"Kettle","cents":2499}
}
