package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"sort"
	"strconv"
)

const schema = "evalgate/pack/v1"

// Policy comes whole from the pack, so no weight or threshold is written here.
type Policy struct {
	Weights         map[string]float64 `json:"weights"`
	BlockSeverities []string           `json:"block_severities"`
	WarnThreshold   *float64           `json:"warn_threshold"`
	BlockThreshold  *float64           `json:"block_threshold"`
}

// Pack holds the parts of a pack that the verdict depends on.
type Pack struct {
	Schema string `json:"schema"`
	Policy Policy `json:"policy"`
	Cases  []struct {
		ID       string `json:"case_id"`
		Severity string `json:"severity"`
	} `json:"cases"`
}

// Assessment is the verdict when every case is open.
type Assessment struct {
	Verdict   string   `json:"verdict"`
	RiskScore float64  `json:"risk_score"`
	Blocking  []string `json:"blocking"`
	Serious   []string `json:"serious"`
}

// ReadPack parses a pack that `evalgate compile` wrote.
func ReadPack(path string) (pack Pack, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return pack, err
	}
	if err = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &pack); err != nil {
		return pack, fmt.Errorf("%s is not a valid pack (%w)", path, err)
	}
	if pack.Schema != schema {
		return pack, fmt.Errorf("%s has the format %q, not %q. Write it with `evalgate compile`", path, pack.Schema, schema)
	}
	return pack, nil
}

// Assess applies the pack rule in exact arithmetic, as evalgate does.
func Assess(pack Pack) (Assessment, error) {
	result := Assessment{Verdict: "pass", Blocking: []string{}, Serious: []string{}}
	if err := validate(pack); err != nil {
		return result, err
	}
	policy, blocks, risk := pack.Policy, map[string]bool{}, new(big.Rat)
	for _, severity := range policy.BlockSeverities {
		blocks[severity] = true
	}
	for _, open := range pack.Cases {
		risk.Add(risk, exact(policy.Weights[open.Severity]))
		if blocks[open.Severity] {
			result.Blocking = append(result.Blocking, open.ID)
		} else if open.Severity == "critical" || open.Severity == "high" {
			result.Serious = append(result.Serious, open.ID)
		}
	}
	sort.Strings(result.Blocking)
	sort.Strings(result.Serious)
	risk.Quo(risk, big.NewRat(int64(len(pack.Cases)), 1))
	result.RiskScore, _ = strconv.ParseFloat(risk.FloatString(6), 64)

	if len(result.Blocking) > 0 || risk.Cmp(exact(*policy.BlockThreshold)) >= 0 {
		result.Verdict = "block"
	} else if len(result.Serious) > 0 || risk.Cmp(exact(*policy.WarnThreshold)) >= 0 {
		result.Verdict = "warn"
	}
	return result, nil
}

func validate(pack Pack) error {
	policy := pack.Policy
	if len(pack.Cases) == 0 {
		return errors.New("the pack has no cases, so it can show nothing")
	}
	if policy.BlockSeverities == nil || policy.WarnThreshold == nil || policy.BlockThreshold == nil {
		return errors.New("the pack's policy is incomplete. Write it again with `evalgate compile`")
	}
	numbers := []float64{*policy.WarnThreshold, *policy.BlockThreshold}
	for _, weight := range policy.Weights {
		numbers = append(numbers, weight)
	}
	for _, number := range numbers {
		if !(number >= 0 && number <= 1) {
			return fmt.Errorf("a threshold or weight is %v. Keep each between 0 and 1", number)
		}
	}
	severities, seen := append([]string{}, policy.BlockSeverities...), map[string]bool{}
	for _, open := range pack.Cases {
		if open.ID == "" || seen[open.ID] {
			return fmt.Errorf("the case id %q is empty or repeated. Write the pack again with `evalgate compile`", open.ID)
		}
		severities, seen[open.ID] = append(severities, open.Severity), true
	}
	for _, severity := range severities {
		if _, known := policy.Weights[severity]; !known {
			return fmt.Errorf("the pack has no weight for the severity %q", severity)
		}
	}
	return nil
}

// exact is the decimal that was written. In floats, three weights of 0.7 average less than 0.7.
func exact(number float64) *big.Rat {
	value, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'f', -1, 64))
	return value
}
