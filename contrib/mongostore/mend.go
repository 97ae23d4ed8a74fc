package mongostore

import (
	"bytes"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// mend returns value with valid UTF-8 in every name and string, or other drivers could
// not read it. It works on BSON, so that no encoder can go around it.
func mend(value bson.RawValue) (any, error) {
	switch value.Type {
	case bson.TypeString:
		return mendText(value.StringValue()), nil
	case bson.TypeEmbeddedDocument:
		return mendFields(value.Document())
	case bson.TypeArray:
		values, err := value.Array().Values()
		mended := make(bson.A, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			mended[i], err = mend(values[i])
		}
		return mended, err
	}
	return value, nil
}

func mendFields(fields bson.Raw) (bson.D, error) {
	elements, err := fields.Elements()
	if err != nil {
		return nil, err
	}
	mended, originals := make(bson.D, len(elements)), map[string]string{}
	for i, element := range elements {
		name := mendText(element.Key())
		if other, taken := originals[name]; taken { // a reader would see only one
			return nil, fmt.Errorf("the fields %q and %q have the same name in UTF-8", other, element.Key())
		}
		originals[name], mended[i].Key = element.Key(), name
		if mended[i].Value, err = mend(element.Value()); err != nil {
			return nil, err
		}
	}
	return mended, nil
}

func needsMending(value bson.RawValue) bool {
	mended, err := mend(value)
	if err != nil {
		return true
	}
	_, encoded, err := bson.MarshalValue(mended)
	return err != nil || !bytes.Equal(encoded, value.Value)
}

func mendText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
