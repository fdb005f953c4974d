// Command go-gate gives the verdict, risk and exit code of `evalgate gate PACK`, without Python.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"unicode"
)

const cannotRun = 2

var exitCodes = map[string]int{"pass": 0, "warn": 10, "block": 20}

func main() {
	result, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %v.\n", err)
		os.Exit(cannotRun)
	}
	os.Exit(exitCodes[result.Verdict])
}

func run(arguments []string) (result Assessment, err error) {
	flags := flag.NewFlagSet("go-gate PACK", flag.ExitOnError)
	severities := flags.String("block-severities", "", "severities that block, separated by commas (default: the pack's)")
	warn := flags.Float64("warn-threshold", 0, "risk from which to warn (default: the pack's)")
	block := flags.Float64("block-threshold", 0, "risk from which to block (default: the pack's)")
	format := flags.String("format", "text", "text or json")

	// The flag package stops at the first path, and evalgate takes flags on either side of it.
	var paths []string
	for flags.Parse(arguments); flags.NArg() > 0; flags.Parse(flags.Args()[1:]) {
		paths = append(paths, flags.Arg(0))
	}
	if len(paths) != 1 || (*format != "text" && *format != "json") {
		return result, errors.New("give one pack, and `--format text` or `--format json` if any")
	}
	pack, err := ReadPack(paths[0])
	if err != nil {
		return result, err
	}
	flags.Visit(func(given *flag.Flag) {
		switch given.Name {
		case "block-severities":
			separates := func(char rune) bool { return char == ',' || unicode.IsSpace(char) }
			pack.Policy.BlockSeverities = strings.FieldsFunc(strings.ToLower(*severities), separates)
		case "warn-threshold":
			pack.Policy.WarnThreshold = warn
		case "block-threshold":
			pack.Policy.BlockThreshold = block
		}
	})
	if result, err = Assess(pack); err != nil {
		return result, err
	}
	if *format == "json" {
		return result, json.NewEncoder(os.Stdout).Encode(result)
	}
	fmt.Printf("%s: risk %.3f over %d open cases\n", result.Verdict, result.RiskScore, len(pack.Cases))
	for _, id := range result.Blocking {
		fmt.Printf("  block %q is at a blocking severity\n", id)
	}
	for _, id := range result.Serious {
		fmt.Printf("  warn %q is high or critical\n", id)
	}
	return result, nil
}
