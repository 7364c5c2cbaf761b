using Beacon.Notifications;

namespace Beacon.Settings;

public sealed record Contact(bool EmailVerified, bool PhoneVerified, int DeviceCount);

public sealed record ChannelOption(Channel Channel, string Label, bool Available);

public static class ChannelOptions
{
    public static IReadOnlyList<ChannelOption> For(Contact contact) =>
    [
        Option(Channel.Email, contact.EmailVerified),
        Option(Channel.Sms, contact.PhoneVerified),
    ];

    private static ChannelOption Option(Channel channel, bool available) =>
        new(channel, channel.Label(), available);
}
