namespace Beacon.Notifications;

public enum Channel
{
    Email = 1,
    Sms = 2,
}

public static class ChannelNames
{
    public static string Label(this Channel channel) => channel switch
    {
        Channel.Email => "Email",
        Channel.Sms => "Text message",
        _ => throw new ArgumentOutOfRangeException(nameof(channel), channel, null),
    };
}
