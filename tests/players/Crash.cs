// Faults in native code, the way that a plugin does under Unity's Mono.
using System;
using System.Runtime.InteropServices;

class Game
{
    [DllImport("libc.so.6")]
    static extern int strlen(IntPtr text);

    static void StepPhysics()
    {
        strlen((IntPtr)16);
    }

    static void Main()
    {
        StepPhysics();
    }
}
