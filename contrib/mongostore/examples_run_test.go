package mongostore_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestTheExampleSavesItsPage(t *testing.T) {
	site, url := httptest.NewServer(http.NotFoundHandler()), servertest.Mongo(t).URL()
	defer site.Close()
	t.Setenv("MONGO_URL", url)
	t.Setenv("PAGE_URL", site.URL)
	Example()

	client := testkit.Must(mongo.Connect(options.Client().ApplyURI(url)))
	defer client.Disconnect(t.Context()) //nolint:errcheck // it only read
	saved := testkit.Must(client.Database("shop").Collection("pages").CountDocuments(t.Context(), bson.M{"_id": site.URL}))
	testkit.Equal(t, "documents", saved, 1)
}
