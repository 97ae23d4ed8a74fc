package mongostore_test

import (
	"context"
	"io"
	"log"
	"os"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/pipeline"
)

// Every worker of a fleet runs this.
func Example() {
	type page struct{ URL, Text string }
	ctx, url := context.Background(), os.Getenv("PAGE_URL")
	client, err := mongo.Connect(options.Client().ApplyURI(os.Getenv("MONGO_URL")))
	if err != nil {
		log.Panic(err)
	}
	defer client.Disconnect(ctx) //nolint:errcheck // every write was awaited

	// These send nothing, and fail only for a bad config.
	seen, _ := mongostore.NewSet(client.Database("shop"), mongostore.SetConfig{Job: "pages"})
	sink, _ := mongostore.NewSink[page](client.Database("shop"), mongostore.SinkConfig{Job: "pages"})
	pages, _ := pipeline.New(pipeline.Config[page]{Sink: sink, Key: func(p page) string { return p.URL }})
	kit, _ := tripkit.New(tripkit.Config{Guard: dedupe.GuardConfig{Set: seen, Acknowledge: true}})
	defer kit.Close()

	resp, err := kit.Client(nil).Get(url)
	if err != nil {
		log.Print(err) // dedupe.ErrSeen, if any worker has saved it
		return
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err == nil {
		err = pages.Process(ctx, resp, page{url, string(text)})
	}
	if err != nil {
		log.Print(err) // the page is left for the next try
	}
}
