// Packager writes the modules that users import, as a file proxy, and the command's
// binary. It runs in the root of a checkout, and takes the files that git tracks.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	rootModule = "tripkit.example/tripkit"
	commandDir = "cmd/tripkit"
)

func main() {
	version := flag.String("version", "v0.1.0", "the version of every module")
	out := flag.String("out", "dist", "the folder for proxy/ and bin/")
	flag.Parse()
	if err := release(".", *out, *version); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Wrote %s to %s and %s\n", *version, filepath.Join(*out, "proxy"), filepath.Join(*out, "bin"))
}

func release(checkout, out, version string) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	listing, err := output(checkout, "git", "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked := strings.Split(strings.TrimSuffix(listing, "\x00"), "\x00")
	for _, name := range tracked {
		dir, isModule := strings.CutSuffix(name, "go.mod")
		if isModule && (dir == "" || dir == commandDir+"/" || strings.HasPrefix(dir, "contrib/")) {
			if err := publish(source{checkout, dir, tracked}, filepath.Join(out, "proxy"), version); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	_, err = output(filepath.Join(checkout, commandDir), "go", "build", "-trimpath", "-ldflags=-X main.version="+version,
		"-o", filepath.Join(out, "bin")+string(filepath.Separator), ".")
	return err
}

func output(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}
