package oteltrip

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"tripkit.example/tripkit/transport"
)

const (
	namespace = "tripkit."
	// other is the conventions' word for a value outside a bounded set.
	other = "_OTHER"

	outcomeKey  attribute.Key = namespace + "outcome"
	layerKey    attribute.Key = namespace + "layer"
	reasonKey   attribute.Key = namespace + "reason"
	overflowKey attribute.Key = namespace + "overflow"
	waitKey     attribute.Key = namespace + "wait.duration"
	bytesKey    attribute.Key = namespace + "bytes"
)

// facts are what metrics and span events both say of an event. Zero fields are left out.
type facts struct {
	host      string // perhaps with a port
	method    string
	status    int
	reason    string
	errorType string
}

func factsOf(e *transport.Event, known methods) facts {
	f := facts{host: e.URL.Host(), method: known.name(e.Method), reason: e.Reason, errorType: errorType(e.Err)}
	if e.Status >= 100 && e.Status <= 599 { // no other is valid (RFC 9110 §15)
		f.status = e.Status
	}
	return f
}

func (f facts) appendTo(attrs []attribute.KeyValue) []attribute.KeyValue {
	text := func(key attribute.Key, value string) {
		if value != "" {
			attrs = append(attrs, key.String(validText(value)))
		}
	}
	number := func(key attribute.Key, value int) {
		if value != 0 {
			attrs = append(attrs, key.Int(value))
		}
	}
	address, port := splitHost(f.host)
	text(semconv.ServerAddressKey, address)
	number(semconv.ServerPortKey, port)
	text(semconv.HTTPRequestMethodKey, f.method)
	number(semconv.HTTPResponseStatusCodeKey, f.status)
	text(semconv.ErrorTypeKey, f.errorType)
	text(reasonKey, f.reason)
	return attrs
}

// validText is needed because OTLP cannot encode a batch with one string that is not UTF-8.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func splitHost(host string) (address string, port int) {
	if host == other {
		return other, 0
	}
	u := url.URL{Host: host}
	if u.Port() != "" {
		port, _ = strconv.Atoi(u.Port())
	}
	return strings.ToLower(u.Hostname()), port
}

// methods are those that attributes may name.
type methods []string

func newMethods(known []string) methods {
	if len(known) > 0 {
		return slices.Clone(known)
	}
	return methods{
		http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete,
		http.MethodPatch, http.MethodOptions, http.MethodConnect, http.MethodTrace, "QUERY",
	}
}

func (m methods) name(method string) string {
	if slices.Contains(m, method) {
		return method
	}
	return other
}
