package mongostore

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// newRegistry returns the driver's encoders, except where those would drop data.
// It is not the driver's shared one, which remembers a struct's field names from its first
// use, with json tags or without.
func newRegistry() *bson.Registry {
	registry := bson.NewRegistry()
	structs, _ := registry.LookupEncoder(reflect.TypeFor[struct{}]()) // there is always one
	var encoders sync.Map                                             // by type, which takes several walks over its fields to judge
	registry.RegisterKindEncoder(reflect.Struct, bson.ValueEncoderFunc(func(c bson.EncodeContext, w bson.ValueWriter, v reflect.Value) error {
		encoder, known := encoders.Load(v.Type())
		if !known {
			var err error
			if encoder, err = encoderOf(v.Type(), structs); err != nil {
				return err
			}
			encoders.Store(v.Type(), encoder)
		}
		return encoder.(bson.ValueEncoder).EncodeValue(c, w, v)
	}))
	registry.RegisterTypeEncoder(reflect.TypeFor[json.Number](), bson.ValueEncoderFunc(encodeNumber))
	return registry
}

// encoderOf chooses between JSON and the driver's encoder of structs.
func encoderOf(t reflect.Type, drivers bson.ValueEncoder) (bson.ValueEncoder, error) {
	if marshalsWhole(t) || onlyJSONKeepsAll(t) {
		return bson.ValueEncoderFunc(encodeAsJSON), nil
	}
	return drivers, checkFields(t, false)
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
