//! Which constraint may replace which. The law in `law` holds if all are refused, so these pin what is admitted.

use wardsmith_warrant::Constraint::{self, *};

use crate::support::{NOW, up_to};

fn cidr(network: &str) -> Constraint {
    Cidr(network.parse().unwrap())
}

fn url(pattern: &str) -> Constraint {
    UrlPattern(Box::new(pattern.parse().unwrap()))
}

fn not(inner: Constraint) -> Constraint {
    Not(Box::new(inner))
}

#[track_caller]
fn admits_only(parent: Constraint, narrower: Constraint, other: Constraint) {
    assert!(parent.admits(&narrower, NOW), "{parent} refuses {narrower}");
    assert!(!parent.admits(&other, NOW), "{parent} admits {other}");
}

#[test]
fn a_value_may_replace_only_the_types_that_the_format_lists() {
    admits_only(OneOf(vec![1.into()]), Exact(1.into()), Exact(2.into()));
    admits_only(NotOneOf(vec![1.into()]), NotOneOf(vec![1.into(), 2.into()]), Exact(2.into()));
}

#[test]
fn a_folder_may_become_a_list_of_its_files() {
    let folder = Subpath(wardsmith_warrant::Subpath::new("/d", true, true).unwrap());
    admits_only(folder, Subset(vec!["/d/e".into()]), Subset(vec!["/d/e".into(), "/x".into()]));
}

#[test]
fn a_negation_may_exclude_more_if_it_stumbles_wherever_its_parent_does() {
    let cel = |source: &str| not(Cel(source.into()));
    admits_only(not(cidr("10.1.0.0/16")), not(cidr("10.0.0.0/8")), not(cidr("10.1.2.0/24")));
    admits_only(not(url("https://a.example/b/*")), not(url("https://a.example/*")), not(url("https://b.example/*")));
    admits_only(not(Cel("value > 0".into())), not(Wildcard), not(up_to(5.0)));
    admits_only(not(not(up_to(9.0))), not(not(up_to(5.0))), not(not(up_to(10.0))));
    admits_only(cel("(value > 0) && (value < 9)"), cel("value > 0"), cel("value > 1"));
    let both = || All(vec![cidr("10.0.0.0/8"), Pattern("1*".into())]);
    admits_only(not(both()), not(both()), not(All(vec![Pattern("1*".into())])));
}

#[test]
fn a_choice_may_drop_a_branch_unless_its_parent_could_stumble_there_first() {
    let (text, network, page) = (|| Pattern("a*".into()), || cidr("10.0.0.0/8"), || url("https://a.example/*"));
    let dropping = |first: Constraint| Any(vec![first, text()]).admits(&Any(vec![text()]), NOW);
    let sure = [up_to(5.0), not(up_to(5.0)), All(vec![up_to(5.0)]), Any(vec![up_to(5.0)]), Any(vec![])];
    let unsure =
        [network(), page(), not(network()), All(vec![network()]), All(vec![]), Cel("true".into()), Regex("(".into())];
    assert_eq!((sure.map(dropping), unsure.map(dropping)), ([true; 5], [false; 7]));

    // A child that stumbles on the same values, and no later, gets no further than its parent.
    let small = || cidr("10.1.0.0/16");
    for first in [network(), not(network()), All(vec![network(), up_to(5.0)]), All(vec![network(), small()])] {
        admits_only(Any(vec![small(), first, text()]), Any(vec![small(), text()]), Any(vec![text(), small()]));
    }
    let mixed = Any(vec![small(), All(vec![network(), page()]), text()]);
    admits_only(mixed, Any(vec![small()]), Any(vec![small(), text()]));
    let exact = |text: &str| Any(vec![Exact(text.into())]);
    admits_only(Any(vec![network(), Pattern("*1".into())]), exact("11.0.0.1"), exact("a1"));
}

#[test]
fn a_folder_programs_and_url_rules_may_shrink_and_a_regex_may_only_stay() {
    let folder = |root| Subpath(wardsmith_warrant::Subpath::new(root, true, true).unwrap());
    admits_only(folder("/d"), folder("/d/e"), folder("/de"));
    let programs = |names: &str| Shlex(names.split(' ').map(String::from).collect());
    admits_only(programs("ls cat"), programs("ls"), programs("ls rm"));
    let ports = |ports: &[u16]| {
        UrlSafe(Box::new(wardsmith_warrant::UrlSafe { allow_ports: Some(ports.into()), ..Default::default() }))
    };
    admits_only(ports(&[80, 443]), ports(&[443]), ports(&[443, 8443]));
    admits_only(Regex("^a".into()), Regex("^a".into()), Regex("^ab".into()));
}

#[test]
fn two_negations_cancel() {
    let exact = |address: &str| not(not(Exact(address.into())));
    admits_only(not(not(cidr("10.0.0.0/8"))), exact("10.1.2.3"), exact("11.0.0.1"));
}
