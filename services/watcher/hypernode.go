package watcher

import (
	"errors"
	"fmt"
	"regexp/syntax"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/reason"
)

// maxPatternSteps bounds the compiled size of a HyperNode's regular expressions together. They are
// compiled and matched again whenever a node changes, and a few bytes can stand for a thousand steps.
const maxPatternSteps = 100_000

// projectHyperNode leaves out the members that cannot be used.
func projectHyperNode(node *topology.HyperNode) *events.HyperNode {
	if fault := blame.Of(node).BeyondStatus(); fault != nil {
		return &events.HyperNode{Object: identify(node), Fault: faultText(fault), Unreadable: true}
	}
	fact := &events.HyperNode{Object: identify(node), Spec: node.Spec}
	fact.Spec.Members = nil
	steps := 0
	for i, member := range node.Spec.Members {
		if err := checkMember(member, &steps); err == nil {
			fact.Spec.Members = append(fact.Spec.Members, member)
		} else if fact.Fault == "" {
			fact.Fault = reason.Clip(fmt.Sprintf("spec.members[%d].selector: %v", i, err), reason.MaxBytes/2)
		}
	}
	return fact
}

// checkMember adds the size of the member's regular expression to steps.
func checkMember(member topology.MemberSpec, steps *int) error {
	selector := member.Selector
	if member.Type == topology.MemberTypeHyperNode && selector.LabelMatch != nil {
		return errors.New("labelMatch selects only members of the type Node")
	}
	if _, err := metav1.LabelSelectorAsSelector(selector.LabelMatch); err != nil || selector.RegexMatch == nil {
		return err
	}
	if *steps <= maxPatternSteps {
		pattern, err := syntax.Parse(selector.RegexMatch.Pattern, syntax.Perl)
		if err != nil {
			return err
		}
		program, err := syntax.Compile(pattern.Simplify())
		if err != nil {
			return err
		}
		*steps += len(program.Inst)
	}
	if *steps > maxPatternSteps {
		return fmt.Errorf("the regular expressions compile to more than %d steps", maxPatternSteps)
	}
	return nil
}
