package mongostore

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// document returns the _id under which an item is kept, and its other fields.
func document(registry *bson.Registry, key string, item any) (id any, fields bson.Raw, err error) {
	encoded, err := encode(registry, item)
	if err != nil {
		return nil, nil, err
	}
	if id, err = chooseID(key, encoded.Lookup("_id")); err != nil {
		return nil, nil, err
	}
	mended, err := mendFields(encoded)
	if err != nil {
		return nil, nil, err
	}
	fields, err = bson.Marshal(slices.DeleteFunc(mended, func(field bson.E) bool { return field.Key == "_id" }))
	return id, fields, err
}

// chooseID mends nothing, since that could give two items one _id.
func chooseID(key string, own bson.RawValue) (any, error) {
	ownText, _ := own.StringValueOK()
	switch text := cmp.Or(key, ownText); {
	case key != "" && !isUnset(own) && ownText != key:
		return nil, errors.New("it has both a key and a different _id")
	case !utf8.ValidString(text): // other drivers could not read it as a string
		return []byte(text), nil
	case text != "":
		return text, nil
	case isUnset(own):
		return bson.NewObjectID(), nil
	case needsMending(own):
		return nil, errors.New("its _id has text that is not UTF-8, or a repeated field")
	}
	return own, nil
}

// isUnset reports whether an _id is missing, or only what a struct has when nobody fills it in.
func isUnset(id bson.RawValue) bool {
	object, isObject := id.ObjectIDOK()
	text, isText := id.StringValueOK()
	return id.IsZero() || isObject && object.IsZero() || isText && text == "" || id.Type == bson.TypeNull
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
