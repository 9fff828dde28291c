use crate::check::Options;
use crate::check::budget::Budget;

#[test]
fn a_function_gets_eight_times_the_inputs_and_half_may_be_planned() {
    let options = Options { inputs: 10, ..Options::default() };
    let mut budget = Budget::new(&options, 0);
    for (attempts, admits_planned, is_spent) in
        [(39, true, false), (40, false, false), (79, false, false), (80, false, true)]
    {
        budget.attempts = attempts;
        assert_eq!((budget.admits_planned(), budget.is_spent()), (admits_planned, is_spent));
    }
}

#[test]
fn four_inputs_are_tried_while_the_fuel_lasts() {
    let options = Options { inputs: 10, fuel: 9_000_000, ..Options::default() };
    for (attempts, most) in [(3, 9_000_000), (4, 4_000_000)] {
        let mut budget = Budget::new(&options, 0);
        budget.attempts = attempts;
        budget.spend(most);
        assert!(!budget.is_spent());
        budget.spend(1);
        assert!(budget.is_spent());
    }
}

#[test]
fn fuel_follows_the_longest_run_and_its_slack_dwindles() {
    let options = Options { fuel: 1_000_000, ..Options::default() };
    let mut budget = Budget::new(&options, 100);
    assert_eq!(budget.fuel(), 40_400);
    [1_000, 10].into_iter().for_each(|steps| budget.expect(steps));
    assert_eq!(budget.fuel(), 44_000);
    for fuel in [24_000, 14_000, 9_000, 6_500, 6_000, 6_000] {
        budget.starve(true);
        assert_eq!(budget.fuel(), fuel);
    }
    budget.expect(900_000);
    assert_eq!((budget.fuel(), budget.starve(true)), (1_000_000, None));
}

#[test]
fn a_reserve_falls_when_it_is_spent_in_vain() {
    let options = Options { fuel: 3_200_000, ..Options::default() };
    let mut budget = Budget::new(&options, 0);
    assert_eq!(budget.starve(false), Some(100_000));
    budget.starve_again(false);
    assert_eq!((budget.starve(false), budget.starve(true)), (None, Some(3_200_000)));
    budget.starve_again(true);
    assert_eq!(budget.starve(true), Some(400_000));
}
