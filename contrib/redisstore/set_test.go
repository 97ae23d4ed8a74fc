package redisstore_test

import (
	"testing"

	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestExpiredMarksAreDeleted(t *testing.T) {
	_, client := start(t)
	dbtest.ExpiredMarksAreDeleted(t, testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{})), func() int64 {
		return client.ZCard(t.Context(), "tripkit:seen:{default}:marks").Val()
	})
}
