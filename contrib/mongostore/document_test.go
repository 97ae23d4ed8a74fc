package mongostore_test

import (
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

type (
	common  struct{ SKU string }
	private struct{ _ int }
	code    string

	Common   struct{ SKU string }
	Embedder struct{ common }
	Stamped  struct {
		time.Time
		Name string
	}
	Open struct {
		Rest map[string]int `bson:",inline"`
	}
	tagged struct {
		Price int `bson:"cost"`
	}
	wrapper struct{ common }
)

func (c code) MarshalText() ([]byte, error)    { return []byte(c), nil }
func (tagged) MarshalJSON() ([]byte, error)    { return []byte(`"for JSON only"`), nil }
func (w wrapper) MarshalText() ([]byte, error) { return []byte(w.SKU), nil }

func (f fixture) expectFields(t *testing.T, job string, items map[string]any) {
	t.Helper()
	for fields, item := range items {
		dbtest.Check(t, f.write(t, job, record{Key: "a", Item: item}))
		testkit.Equal(t, "the document", f.read(t, job, "a"), `{"_id":"a",`+fields+`}`)
	}
}

func (f fixture) structsKeepEveryField(t *testing.T) {
	f.expectFields(t, "structs", map[string]any{
		`"stamped":{"time":{"$date":"1970-01-01T00:00:01Z"},"name":"n"}`: struct{ Stamped }{Stamped{time.Unix(1, 0), "n"}},

		`"SKU":"hidden"`:  Embedder{common{"hidden"}},
		`"cost":2`:        tagged{2},
		`"value":"own"`:   wrapper{common{"own"}},
		`"value":"alone"`: struct{ code }{"alone"},
		`"sku":"inline"`: struct {
			Common `bson:",inline"`
		}{Common{"inline"}},
		`"n":1`: struct {
			private
			common `json:"-"`
			ID     string `bson:"_id"`
			Number int    `bson:"n"`
		}{private{}, common{"left out"}, "a", 1},
	})
}

func (f fixture) droppedFieldsAreRefused(t *testing.T) {
	type dated struct {
		time.Time
		common
	}
	type identified struct {
		*common
		ID int `bson:"_id"`
	}
	type coded struct {
		code
		Name string
	}
	type inlined struct {
		Embedder `bson:",inline"`
	}
	type nested struct {
		Open `bson:",inline"`
	}
	for cause, item := range map[string]any{
		"dated embeds the unexported type common":      dated{common: common{"s"}},
		"identified embeds the unexported type common": identified{&common{"s"}, 1},
		"coded embeds the unexported type code":        bson.M{"deep": []any{&coded{"c", "n"}}},
		"Embedder embeds the unexported type common":   inlined{},
		"inline map Rest": nested{},
	} {
		t.Run(cause, func(t *testing.T) { dbtest.Names(t, f.write(t, "dropped", record{Item: item}), cause) })
	}
	testkit.Equal(t, "documents", f.count(t, "dropped"), 0)
}

func (f fixture) namesAreMendedLikeValues(t *testing.T) {
	f.expectFields(t, "mended", map[string]any{
		"\"map\ufffd\":[{\"d\ufffd\":\"\ufffd\"}]": map[string]any{"map\xe9": []bson.D{{{Key: "d\xe9", Value: "\xe9"}}}},
		"\"inline\ufffd\":1":                       Open{map[string]int{"inline\xe9": 1}},
		"\"raw\":\"\ufffd\"":                       bson.Raw(testkit.Must(bson.Marshal(bson.M{"raw": "\xe9"}))),
		`"array":[],"document":{}`:                 bson.D{{Key: "array", Value: bson.A{}}, {Key: "document", Value: bson.M{}}},
	})
}

func (f fixture) mendingMergesNothing(t *testing.T) {
	dbtest.Check(t, f.write(t, "merged", record{Item: bson.M{"_id": "\xe8"}}, record{Item: bson.M{"_id": "\xe9"}}))
	for range 2 {
		dbtest.Check(t, f.write(t, "merged", record{Item: bson.M{"_id": bson.M{"sku": "é"}}}, record{Item: bson.M{"_id": 7}}))
	}
	testkit.Equal(t, "documents", f.count(t, "merged"), 4)
	testkit.Equal(t, "an _id of its own", f.read(t, "merged", bson.M{"sku": "é"}), `{"_id":{"sku":"é"}}`)
	dbtest.Names(t, f.write(t, "merged", record{Item: bson.M{"caf\xe8": 1, "caf\xe9": 2}}), `"caf\xe`)
	dbtest.Names(t, f.write(t, "merged", record{Item: bson.M{"_id": bson.M{"sku": "\xe9"}}}), "UTF-8")
}
