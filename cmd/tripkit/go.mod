module tripkit.example/tripkit/cmd/tripkit

go 1.27.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/creack/pty v1.1.25
	github.com/dustin/go-humanize v1.1.0
	github.com/redis/go-redis/v9 v9.24.1
	github.com/xhit/go-str2duration/v2 v2.2.0
	go.mongodb.org/mongo-driver/v2 v2.11.0
	golang.org/x/net v0.65.0
	golang.org/x/term v0.49.0
	golang.org/x/text v0.45.0
	golang.org/x/time v0.16.0
	tripkit.example/tripkit v0.0.0
	tripkit.example/tripkit/contrib/mongostore v0.0.0
	tripkit.example/tripkit/contrib/redisstore v0.0.0
	tripkit.example/tripkit/contrib/sqlitestore v0.0.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/google/btree v1.1.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	github.com/klauspost/compress v1.20.3 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/ncruces/go-strftime v1.1.0 // indirect
	github.com/peterbourgon/diskv/v3 v3.0.1 // indirect
	github.com/remyoudompheng/bigfft v0.0.0-20230129092748-24d4a6f8daec // indirect
	github.com/xdg-go/scram v1.4.0 // indirect
	github.com/xdg-go/stringprep v1.0.4 // indirect
	github.com/youmark/pkcs8 v0.0.0-20240726163527-a2c0da244d78 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	go.uber.org/goleak v1.3.0 // indirect
	golang.org/x/crypto v0.61.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	modernc.org/libc v1.80.1 // indirect
	modernc.org/mathutil v1.7.1 // indirect
	modernc.org/memory v1.12.1 // indirect
	modernc.org/sqlite v1.64.0 // indirect
)

replace (
	tripkit.example/tripkit => ../..
	tripkit.example/tripkit/contrib/mongostore => ../../contrib/mongostore
	tripkit.example/tripkit/contrib/redisstore => ../../contrib/redisstore
	tripkit.example/tripkit/contrib/sqlitestore => ../../contrib/sqlitestore
)
