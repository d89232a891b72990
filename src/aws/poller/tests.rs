use super::*;
use crate::model::{By, Group};

const SYNC_PERIOD: Duration = Duration::from_secs(60);

fn poller(paces: &[Pace]) -> Poller {
    clock::PAUSED_START.set(Some((Timestamp::UNIX_EPOCH, tokio::time::Instant::now())));
    let poller = Poller::new(Query::Groups, None);
    for (id, &pace) in (0..).zip(paces) {
        follow(&poller, id, Filter::all(), pace);
    }
    poller
}

fn follow(poller: &Poller, id: u64, filter: Filter, pace: Pace) {
    let parts = [(filter, pace)].into();
    poller.subscribe(id, Some(Subscriber { parts, lookups: None, is_waiting: false, waker: Arc::default() }));
}

async fn next_load(poller: &Poller) -> Filters {
    loop {
        match poller.next(SYNC_PERIOD, Duration::ZERO) {
            Next::WaitUntil(time) => clock::sleep_until(time).await,
            Next::Load(_, filters) => return filters,
            Next::Retire => panic!("nobody wants it"),
        }
    }
}

/// Waits until a read is due, and answers it with these groups, or a failure. Returns the seconds that it waited.
async fn poll(poller: &Poller, ids: Option<&[&str]>) -> u64 {
    let start = clock::now();
    let asked = next_load(poller).await;
    let groups = ids.map(|ids| Answer::Groups(Arc::new(ids.iter().map(|id| group(id)).collect())));
    poller.finish(&asked, clock::now(), groups.ok_or(Failure::new(Class::Unavailable, "a read", "no answer")));
    clock::since(start).as_secs()
}

fn group(id: &str) -> Group {
    Group { id: id.into(), ..Group::default() }
}

fn shows(poller: &Poller, id: &str) -> Option<bool> {
    let answer = poller.read(&[Filter::all()], None, Lane::Drift).ok()?;
    Some(matches!(answer, Answer::Groups(groups) if groups.get(id).is_some()))
}

#[tokio::test(start_paused = true)]
async fn the_fastest_pace_wins_and_a_read_that_nobody_wants_retires() {
    let poller = poller(&[Pace::Fast, Pace::Watchful, Pace::Routine, Pace::Rare]);
    assert_eq!(poll(&poller, Some(&[])).await, 0);
    for (id, seconds) in (0..).zip([3, 10, 60, 600]) {
        assert_eq!(poll(&poller, Some(&[])).await, seconds);
        poller.subscribe(id, None);
    }
    tokio::time::sleep(LINGER).await;
    assert!(matches!(poller.next(SYNC_PERIOD, Duration::ZERO), Next::Retire));
}

#[tokio::test(start_paused = true)]
async fn a_row_is_gone_only_after_a_second_look_and_one_failure_is_not_shown() {
    let poller = poller(&[Pace::Routine]);
    for (ids, seconds, shown) in [
        (Some(&["sg-1"][..]), 0, Some(true)),
        (Some(&[]), 60, Some(true)),
        (Some(&[]), 1, Some(false)),
        (None, 60, Some(false)),
        (None, 1, None),
        (None, 2, None),
        (Some(&["sg-1"]), 4, Some(true)),
    ] {
        assert_eq!((poll(&poller, ids).await, shows(&poller, "sg-1")), (seconds, shown));
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_is_laid_over_the_reads_until_they_show_it_or_its_time_is_up() {
    let (poller, [seen, unseen]) = (poller(&[Pace::Watchful]), [(); 2].map(|()| Confirmation::default()));
    poll(&poller, Some(&[])).await;
    poller.record(&Effect::GroupCreated(group("sg-1")), seen.clone());
    poller.record(&Effect::GroupCreated(group("sg-2")), unseen.clone());
    for shown in [true, true, false] {
        poll(&poller, Some(&["sg-1"])).await;
        assert_eq!(shows(&poller, "sg-2"), Some(shown));
    }
    assert!(seen.is_confirmed() && !unseen.is_confirmed());
}

#[tokio::test(start_paused = true)]
async fn a_new_part_is_read_alone_and_proves_nothing_until_then_and_later_shares_calls() {
    let (poller, parts) = (poller(&[]), By::Id.each(["sg-1", "sg-2"]));
    let asked = async || {
        let filters = next_load(&poller).await;
        parts.iter().map(|part| filters.contains(part)).collect::<Vec<_>>()
    };
    follow(&poller, 0, parts[0].clone(), Pace::Routine);
    poll(&poller, Some(&["sg-1"])).await;
    tokio::time::sleep(SYNC_PERIOD / 2).await;

    follow(&poller, 1, parts[1].clone(), Pace::Routine);
    assert!(matches!(poller.read(&parts, None, Lane::Urgent), Err(Unread::Loading)));
    assert_eq!(asked().await, [false, true]);
    poll(&poller, Some(&["sg-2"])).await;
    assert!(matches!(poller.read(&parts, None, Lane::Urgent).unwrap(), Answer::Groups(all) if all.size() == 2));
    assert_eq!(asked().await, [true, true]);

    poller.subscribe(0, None);
    tokio::time::sleep(LINGER).await;
    assert_eq!(asked().await, [false, true]);
    assert!(matches!(poller.peek(), Some((Answer::Groups(all), _)) if all.get("sg-1").is_none()));
}

#[tokio::test(start_paused = true)]
async fn a_read_of_another_part_does_not_confirm_a_write() {
    let (poller, confirmation) = (poller(&[]), Confirmation::default());
    follow(&poller, 0, By::Id.of("sg-1"), Pace::Routine);
    poll(&poller, Some(&["sg-1"])).await;
    poller.record(&Effect::GroupDeleted("sg-1".into()), confirmation.clone());
    follow(&poller, 1, By::Id.of("sg-2"), Pace::Routine);
    poll(&poller, Some(&[])).await;
    assert!(!confirmation.is_confirmed());
    poll(&poller, Some(&[])).await;
    assert!(confirmation.is_confirmed());
}

#[tokio::test(start_paused = true)]
async fn a_read_wakes_only_those_whose_plan_it_can_change() {
    let poller = poller(&[]);
    let subscribe = |id, name: &str, is_read: bool| {
        let (parts, waker) = ([(By::Name.of(name), Pace::Routine)].into(), Arc::<Notify>::default());
        let lookups = is_read.then(Lookups::default);
        poller.subscribe(id, Some(Subscriber { parts, lookups, is_waiting: is_read, waker: waker.clone() }));
        waker
    };
    let is_woken = |waker: &Notify| futures::FutureExt::now_or_never(waker.notified()).is_some();
    let (reader, watcher) = (subscribe(0, "a", true), subscribe(1, "a", false));
    poll(&poller, Some(&[])).await;
    assert_eq!([&reader, &watcher].map(|it| is_woken(it)), [true, false]);

    let early = subscribe(2, "b", true);
    let asked = next_load(&poller).await;
    let late = subscribe(3, "c", true);
    poller.finish(&asked, clock::now(), Ok(Answer::Groups(Arc::default())));
    assert_eq!([&early, &late].map(|it| is_woken(it)), [true, false]);
    poll(&poller, Some(&[])).await;
    assert!(is_woken(&late));
}
