//! The VPC's resolver, over UDP. It answers as the simulator's zones say.

use std::net::IpAddr;
use std::sync::Arc;

use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::{RData, Record, RecordType};
use tokio::net::UdpSocket;

use super::Shared;

pub(super) async fn serve(socket: UdpSocket, shared: Arc<Shared>) {
    let mut packet = [0; 1500];
    while let Ok((length, client)) = socket.recv_from(&mut packet).await {
        if let Some(reply) = reply(&shared, &packet[..length]) {
            let _ = socket.send_to(&reply, client).await;
        }
    }
}

fn reply(shared: &Shared, packet: &[u8]) -> Option<Vec<u8>> {
    let mut message = Message::from_vec(packet).ok()?.into_response();
    let query = message.queries.first()?.clone();
    let name = query.name.to_ascii().trim_end_matches('.').to_lowercase();
    let mut state = shared.state.lock();
    state.queries += usize::from(query.query_type == RecordType::A);
    let overridden = state.answers.get(&name).cloned();
    let addresses: Vec<IpAddr> =
        overridden.unwrap_or_else(|| shared.aws.addresses(&shared.vpc_id, &name).unwrap_or_default());
    message.metadata.recursion_available = true;
    if addresses.is_empty() {
        message.metadata.response_code = ResponseCode::NXDomain;
    }
    let of_type = addresses.into_iter().map(RData::from).filter(|data| data.record_type() == query.query_type);
    message.add_answers(of_type.map(|data| Record::from_rdata(query.name.clone(), 60, data)));
    message.to_vec().ok()
}
