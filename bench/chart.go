package main

import (
	"html/template"
	"io"
	"math"
	"slices"
)

const (
	parityX       = 400 // where a ratio of 1 lies
	pixelsToTwice = 55
	rowHeight     = 18
)

var chartTemplate = template.Must(template.New("chart").Funcs(template.FuncMap{
	"x":      xOf,
	"y":      func(row int) int { return 56 + row*rowHeight },
	"past":   func(ratio float64) int { return max(xOf(ratio), parityX) },
	"figure": figure,
}).Parse(`<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{{y (len .Rows)}}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="18" font-weight="bold">Times faster than the fastest peer (log scale; a black tick is the target)</text>
{{- range .Ticks}}
<path d="M{{x .}} 44V{{y (len $.Rows)}}" stroke="#ddd"/><text x="{{x .}}" y="40" text-anchor="middle">{{.}}×</text>
{{- end}}
{{- range $i, $row := .Rows}}
<g transform="translate(0 {{y $i}})" dominant-baseline="middle"><text x="340" text-anchor="end">{{.Name}}</text><path d="M{{x 1}} 0H{{x .Ratio}}" stroke="{{if .Short}}#d55e00{{else}}#0072b2{{end}}" stroke-width="11"/><path d="M{{x .Target}} -7V7" stroke="black" stroke-width="2"/><text x="{{if .Short}}{{past .Target}}{{else}}{{past .Ratio}}{{end}}" dx="6">{{figure .Ratio}}</text></g>
{{- end}}
</svg>
`))

func xOf(ratio float64) int { return parityX + int(pixelsToTwice*math.Log2(min(ratio, 200))) }

// draw charts the rows that have a target.
func draw(w io.Writer, rows []*Row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return r.Target == 0 })
	return chartTemplate.Execute(w, map[string]any{"Rows": rows, "Ticks": []float64{1, 2, 4, 8, 16, 32, 64, 128}})
}
