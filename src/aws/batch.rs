//! Merges the requests that wait for the same turn into one call.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::oneshot;

type Waiting<I, O> = (I, oneshot::Sender<O>);

pub(super) struct Batcher<I, O> {
    queue: Mutex<VecDeque<Waiting<I, O>>>,
    /// Whoever holds it makes the call for all.
    lead: tokio::sync::Mutex<()>,
    capacity: usize,
    weight: fn(&I) -> usize,
}

impl<I: Clone, O> Batcher<I, O> {
    pub fn new(capacity: usize, weight: fn(&I) -> usize) -> Self {
        Self { queue: Mutex::default(), lead: tokio::sync::Mutex::default(), capacity, weight }
    }

    /// `send` answers each item in order, or gives `None` if one may have sunk the rest, which are then tried in halves.
    /// The result is `None` if the caller that took this item was cancelled.
    pub async fn submit<P, Turn, Reply>(
        &self,
        item: I,
        turn: impl Fn() -> Turn,
        send: impl Fn(P, Vec<I>) -> Reply,
    ) -> Option<O>
    where
        Turn: Future<Output = P>,
        Reply: Future<Output = Option<Vec<O>>>,
    {
        let (sender, mut receiver) = oneshot::channel();
        self.queue.lock().push_back((item, sender));
        loop {
            let _lead = tokio::select! {
                biased;
                answer = &mut receiver => return answer.ok(),
                lead = crate::clock::in_queue(self.lead.lock()) => lead,
            };
            let mut permit = Some(turn().await);
            let mut batches = vec![self.take()];
            while let Some(mut batch) = batches.pop().filter(|batch| !batch.is_empty()) {
                let permit = match permit.take() {
                    Some(permit) => permit,
                    None => turn().await,
                };
                match send(permit, batch.iter().map(|(item, _)| item.clone()).collect()).await {
                    Some(answers) => {
                        batch.into_iter().zip(answers).for_each(|((_, sender), answer)| drop(sender.send(answer)))
                    }
                    None if batch.len() > 1 => batches.extend([batch.split_off(batch.len() / 2), batch]),
                    None => {}
                }
            }
        }
    }

    fn take(&self) -> Vec<Waiting<I, O>> {
        let mut queue = self.queue.lock();
        queue.retain(|(_, sender)| !sender.is_closed());
        let mut total = 0;
        let fitting = queue.iter().take_while(|(item, _)| {
            total += (self.weight)(item);
            total <= self.capacity
        });
        let count = fitting.count().max(1).min(queue.len());
        queue.drain(..count).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn waiting_items_share_calls_and_a_bad_one_fails_alone() {
        let batcher = Batcher::<i32, bool>::new(8, |_| 1);
        let calls = Mutex::new(Vec::new());
        let send = |(), items: Vec<i32>| {
            calls.lock().push(items.len());
            let answers =
                (!items.contains(&5) || items.len() == 1).then(|| items.iter().map(|item| *item != 5).collect());
            std::future::ready(answers)
        };
        let answers =
            futures::future::join_all((0..8).map(|item| batcher.submit(item, tokio::task::yield_now, send))).await;
        assert_eq!(answers, (0..8).map(|item| Some(item != 5)).collect::<Vec<_>>());
        assert_eq!(*calls.lock(), [8, 4, 4, 2, 1, 1, 2]);
    }
}
