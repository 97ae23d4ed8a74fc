package mongostore

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// marshalsWhole reports whether a struct is kept as its MarshalJSON or MarshalText has it.
// Its bson tags come first. And a method that it shares with an embedded type, such as
// time.Time, may know nothing of the other fields.
func marshalsWhole(t reflect.Type) bool {
	if t = indirect(t); !marshals(t) || t.Kind() != reflect.Struct {
		return marshals(t)
	}
	for field := range t.Fields() {
		_, tagged := field.Tag.Lookup("bson")
		shared := field.Anonymous && marshals(field.Type)
		if tagged || shared && (t.NumField() > 1 || !marshalsWhole(field.Type)) {
			return false
		}
	}
	return true
}

// onlyJSONKeepsAll reports whether a struct embeds what the driver would drop, and has
// no bson tag or embedded marshaler, for which JSON would be wrong too.
func onlyJSONKeepsAll(t reflect.Type) bool {
	return slices.ContainsFunc(slices.Collect(t.Fields()), isDropped) &&
		!slices.ContainsFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
			return field.Tag.Get("bson") != "" || field.Anonymous && marshals(field.Type)
		})
}

func isDropped(field reflect.StructField) bool {
	return field.Anonymous && !field.IsExported() && showsData(indirect(field.Type))
}

func marshals(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// checkFields refuses a struct of which the driver would silently drop a part. It
// descends only into inline structs, since any other comes to the encoder by itself.
func checkFields(t reflect.Type, inlined bool) error {
	for field := range t.Fields() {
		tag, ok := field.Tag.Lookup("bson")
		if !ok {
			tag = field.Tag.Get("json")
		}
		inner := indirect(field.Type)
		switch {
		case tag == "-":
		case isDropped(field):
			return fmt.Errorf(`%v embeds the unexported type %s, which the driver would drop: export it, or leave it out with bson:"-"`, t, field.Name)
		case !field.IsExported() || !slices.Contains(strings.Split(tag, ","), "inline"):
		case inner.Kind() == reflect.Map && inlined:
			return fmt.Errorf("%v is inline, so the driver would drop its inline map %s: move that to the outer struct", t, field.Name)
		case inner.Kind() == reflect.Struct:
			if err := checkFields(inner, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// showsData reports whether embedding t adds anything that is not private.
func showsData(t reflect.Type) bool {
	return marshals(t) || t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
