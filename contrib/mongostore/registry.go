package mongostore

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// newRegistry returns the driver's encoders, with JSON's rules wherever those would drop data.
// It is not the driver's shared one, which remembers a struct's field names from its first
// use, with json tags or without.
func newRegistry() *bson.Registry {
	registry := bson.NewRegistry()
	structs, _ := registry.LookupEncoder(reflect.TypeFor[struct{}]()) // there is always one
	registry.RegisterKindEncoder(reflect.Struct, bson.ValueEncoderFunc(func(c bson.EncodeContext, w bson.ValueWriter, v reflect.Value) error {
		if hidesFields(v.Type()) {
			return encodeAsJSON(c, w, v)
		}
		return structs.EncodeValue(c, w, v)
	}))
	registry.RegisterKindEncoder(reflect.String, bson.ValueEncoderFunc(func(_ bson.EncodeContext, w bson.ValueWriter, v reflect.Value) error {
		return w.WriteString(strings.ToValidUTF8(v.String(), "\ufffd")) // or other drivers could not read the document
	}))
	registry.RegisterTypeEncoder(reflect.TypeFor[json.Number](), bson.ValueEncoderFunc(encodeNumber))
	return registry
}

// hidesFields reports whether a struct has data that only its own methods, or an
// embedded type that is not exported, can show.
func hidesFields(t reflect.Type) bool {
	hides := marshals(t)
	for field := range t.Fields() {
		switch {
		case field.Anonymous && marshals(field.Type) && field.IsExported() && t.NumField() > 1:
			return false // JSON would keep only that field, as with an embedded time.Time
		case field.Anonymous && !field.IsExported():
			hides = true
		}
	}
	return hides
}

func marshals(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func encodeAsJSON(c bson.EncodeContext, w bson.ValueWriter, v reflect.Value) error {
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	text, err := json.Marshal(addressable.Interface())
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		return err
	}
	encoder, err := c.LookupEncoder(reflect.TypeFor[any]())
	if err != nil {
		return err
	}
	return encoder.EncodeValue(c, w, reflect.ValueOf(&plain).Elem())
}

// encodeNumber keeps an integer that is too large for BSON as text, rather than round it.
func encodeNumber(_ bson.EncodeContext, w bson.ValueWriter, v reflect.Value) error {
	number := json.Number(v.String())
	if whole, err := number.Int64(); err == nil {
		return w.WriteInt64(whole)
	}
	if fraction, err := number.Float64(); err == nil && strings.ContainsAny(v.String(), ".eE") {
		return w.WriteDouble(fraction)
	}
	return w.WriteString(v.String())
}
