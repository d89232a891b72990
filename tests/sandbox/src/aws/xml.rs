use std::fmt::Display;

/// A run of XML elements, built by chaining.
#[derive(Default)]
pub(super) struct Xml(String);

pub(super) fn xml() -> Xml {
    Xml::default()
}

impl Xml {
    pub fn text(self, name: &str, value: impl Display) -> Self {
        let mut text = value.to_string();
        // Searching bytes is fast even in a debug build, and this is most of the work of a long listing.
        for (byte, entity) in [(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'\r', "&#13;")] {
            if text.as_bytes().contains(&byte) {
                text = text.replace(char::from(byte), entity);
            }
        }
        self.node(name, Self(text))
    }

    pub fn maybe(self, name: &str, value: Option<impl Display>) -> Self {
        self.maybe_node(name, value.map(|value| xml().text("", value)))
    }

    /// With no name, the content stands by itself.
    pub fn node(mut self, name: &str, content: Self) -> Self {
        if name.is_empty() {
            self.0.push_str(&content.0);
        } else {
            self.0.extend(["<", name, ">", &content.0, "</", name, ">"]);
        }
        self
    }

    pub fn maybe_node(self, name: &str, content: Option<Self>) -> Self {
        content.into_iter().fold(self, |xml, content| xml.node(name, content))
    }

    pub fn list(self, name: &str, member: &str, members: impl IntoIterator<Item = Self>) -> Self {
        self.node(name, members.into_iter().fold(xml(), |list, content| list.node(member, content)))
    }

    /// A list as EC2 writes it.
    pub fn items(self, name: &str, members: impl IntoIterator<Item = Self>) -> Self {
        self.list(name, "item", members)
    }

    pub fn text_items(self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.items(name, values.into_iter().map(|value| xml().text("", value)))
    }

    pub fn into_document(self, root: &str, namespace: Option<&str>) -> String {
        let xmlns = namespace.map(|namespace| format!(" xmlns=\"{namespace}\"")).unwrap_or_default();
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{root}{xmlns}>{}</{root}>", self.0)
    }
}

/// To the millisecond, as AWS writes it.
pub(super) fn timestamp(at: jiff::Timestamp) -> String {
    format!("{at:.3}")
}
