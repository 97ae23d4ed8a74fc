package mongostore

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// document returns the _id under which an item is kept, and its fields.
func document(registry *bson.Registry, key string, item any) (id any, fields bson.Raw, err error) {
	if fields, err = encode(registry, item); err != nil {
		return nil, nil, err
	}
	if isUnset(fields.Lookup("_id")) {
		if fields, err = withoutID(fields); err != nil {
			return nil, nil, err
		}
	}
	own := fields.Lookup("_id")
	ownText, _ := own.StringValueOK()
	switch {
	case key == "" && own.IsZero():
		return bson.NewObjectID(), fields, nil
	case key == "":
		return own, fields, nil
	case !own.IsZero() && ownText != key:
		return nil, nil, errors.New("it has both a key and a different _id")
	case !utf8.ValidString(key): // other drivers could not read it as a string
		return []byte(key), fields, nil
	}
	return key, fields, nil
}

// isUnset reports whether an _id is only what a struct has when nobody fills it in.
func isUnset(id bson.RawValue) bool {
	object, isObject := id.ObjectIDOK()
	text, isText := id.StringValueOK()
	return isObject && object.IsZero() || isText && text == "" || id.Type == bson.TypeNull
}

func withoutID(fields bson.Raw) (bson.Raw, error) {
	elements, err := fields.Elements()
	if err != nil {
		return nil, err
	}
	rest := bson.D{}
	for _, element := range elements {
		if element.Key() != "_id" {
			rest = append(rest, bson.E{Key: element.Key(), Value: element.Value()})
		}
	}
	return bson.Marshal(rest)
}

func encode(registry *bson.Registry, item any) (bson.Raw, error) {
	var encoded bytes.Buffer
	encoder := bson.NewEncoder(bson.NewDocumentWriter(&encoded))
	encoder.SetRegistry(registry)
	encoder.UseJSONStructTags()
	if err := encoder.Encode(bson.M{"value": item}); err != nil {
		return nil, err
	}
	wrapped := bson.Raw(encoded.Bytes())
	if fields, ok := wrapped.Lookup("value").DocumentOK(); ok {
		return fields, nil
	}
	return wrapped, nil
}
