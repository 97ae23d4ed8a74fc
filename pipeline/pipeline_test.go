package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/pipeline"
)

var errBroken = errors.New("broken")

func TestItemsPassTheStagesInOrder(t *testing.T) {
	var written []pipeline.Record[string]
	var dropped []string
	p := testkit.Must(pipeline.New(pipeline.Config[string]{
		Stages: []pipeline.Stage[string]{
			pipeline.Clean(strings.TrimSpace),
			pipeline.DropIf(func(item string) bool { return item == "" }),
			pipeline.Validate(func(item string) error { return map[string]error{"bad": errBroken}[item] }),
		},
		Key: strings.ToUpper,
		OnDrop: func(item string, reason error) {
			dropped = append(dropped, fmt.Sprint(item, errors.Is(reason, errBroken)))
		},
		Sink: pipeline.SinkFunc[string](func(_ context.Context, records []pipeline.Record[string]) error {
			written = append(written, records...)
			return nil
		}),
	}))
	testkit.Equal(t, "the error", p.Process(t.Context(), nil, " a ", " ", " bad", "b"), nil)
	testkit.Equal(t, "written", fmt.Sprint(written), "[{A a} {B b}]")
	testkit.Equal(t, "dropped", fmt.Sprint(dropped), "[false badtrue]")
	testkit.Equal(t, "stats", p.Stats(), pipeline.Stats{Written: 2, Dropped: 2})
}

func TestAPageIsDoneOnlyOnceItsItemsAreWritten(t *testing.T) {
	for item, want := range map[string]struct{ ofProcess, ofNextFetch error }{
		"good": {nil, dedupe.ErrSeen}, "dropped": {nil, dedupe.ErrSeen}, "fails a stage": {errBroken, nil}, "fails the sink": {errBroken, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			guard := testkit.Must(dedupe.NewGuard(dedupe.GuardConfig{Set: dedupe.NewMemorySet(), Acknowledge: true}))
			stack, req := guard.Wrap(testkit.Serve(t, testkit.HTTP1, http.NotFound)), testkit.Get(t.Context(), "http://a.test/")
			p := testkit.Must(pipeline.New(pipeline.Config[string]{
				Stages: []pipeline.Stage[string]{func(_ context.Context, item string) (string, error) {
					return item, map[string]error{"dropped": pipeline.ErrDrop, "fails a stage": errBroken}[item]
				}},
				Sink: pipeline.SinkFunc[string](func(context.Context, []pipeline.Record[string]) error {
					testkit.Equal(t, "marked before it is written", testkit.Must(guard.Has(req)), false)
					return map[string]error{"fails the sink": errBroken}[item]
				}),
			}))
			ofProcess := p.Process(t.Context(), testkit.Fetch(t, stack, req).Response, item)
			if _, ofNextFetch := testkit.Try(stack, req); !errors.Is(ofProcess, want.ofProcess) || !errors.Is(ofNextFetch, want.ofNextFetch) {
				t.Errorf("%s: got %v, and then %v", item, ofProcess, ofNextFetch)
			}
		})
	}
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]pipeline.Config[int]{
		"Sink": {}, "Stages[0]": {Sink: pipeline.NewJSONLines[int](t.Output()), Stages: make([]pipeline.Stage[int], 1)},
	} {
		if _, err := pipeline.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}
